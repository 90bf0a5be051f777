"""The bundled demo site."""
