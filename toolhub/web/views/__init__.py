"""The pages: each module here exposes `urlpatterns`."""
