"""What the agent costs a node. docs/cost.md gives the method."""
