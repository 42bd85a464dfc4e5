"""`kb run`: the user's own agent follows a playbook, with nobody watching."""
