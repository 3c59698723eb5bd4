"""What the commands need in order to work on a deployment in Azure."""
