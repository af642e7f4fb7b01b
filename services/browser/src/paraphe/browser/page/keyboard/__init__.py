"""Types into fields as a person does, and checks that they kept what was meant."""
