"""What agents are made of: values, behaviour, memory and step sizes. No part knows its agent."""
