"""The models that can drive the loop, behind one interface."""
