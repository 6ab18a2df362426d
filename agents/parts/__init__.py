"""What agents are made of. No part knows the agent that holds it."""
