"""The experiments of Gkantsidis, Mihail and Zegura (2003) that join several analyses."""
