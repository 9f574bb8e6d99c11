"""NS-IF's learned follower: from a view and an instruction to the arm's next primitive."""
