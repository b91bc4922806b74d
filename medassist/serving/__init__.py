"""The server around the page: on a desktop, with logins, or as a public demo."""
