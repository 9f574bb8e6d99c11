"""Training for NS-IF's semantic understanding, on ALFRED."""
