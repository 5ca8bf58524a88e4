"""What the model is told: context files, skills and prompt templates."""
