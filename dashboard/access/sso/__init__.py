"""Single sign-on uses OpenID Connect's authorization code flow, with PKCE."""
