"""What the simulated cameras see: textured shapes, drawn by OpenGL, through imperfect optics."""
