"""Events, alerts and missed deliveries."""
