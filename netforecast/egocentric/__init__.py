"""Rate models of citation: the dynamic egocentric model (DEM) and its online forms (OEM)."""
