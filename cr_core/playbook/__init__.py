"""The playbook: what a team asks of its code, as rules that someone could check."""
