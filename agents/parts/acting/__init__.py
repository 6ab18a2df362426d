"""How an action is chosen: among those available, from their scores, or by the scout."""
