"""The HTTP service. What imports FastAPI or Uvicorn needs the extra `web`."""
