"""CR_POLICY: one project or folder with what a company and its groups ask of every review."""
