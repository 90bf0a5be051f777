"""HTTP: the transport, credentials, cookies and the address guard. Knows no HTML."""
