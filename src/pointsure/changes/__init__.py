"""What moved between two epochs: M3C2 (Lague, Brodu and Leroux, 2013), with a learned level."""
