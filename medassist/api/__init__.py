"""What programs call: the HTTP API under `/api`, and the endpoints for `gradio_client`."""
