"""The model of Bisk, Shih, Choi and Marcu (2018), as published."""
