"""What a team writes in its repository: settings, accepted designs and guidelines."""
