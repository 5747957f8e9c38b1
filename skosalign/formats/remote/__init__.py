"""Talking to SPARQL servers: logins, requests, paging, and what to ask for."""
