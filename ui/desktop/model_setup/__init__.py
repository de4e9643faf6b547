"""Setting a model up once, and picking it elsewhere."""
