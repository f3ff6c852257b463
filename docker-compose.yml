# Saltag on Postgres, behind a load balancer. See docs/deployment.md.
name: saltag

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: saltag
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a password for the database in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the first start briefly runs a server that has only a socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "saltag"]
      interval: 2s
      retries: 60

  saltag:
    build: .
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    env_file:
      - path: saltag.env
        required: false
    environment:
      SALTAG_ADMIN_KEY: ${SALTAG_ADMIN_KEY:?put an admin key in .env}
      SALTAG_DATABASE_URL: postgresql://saltag@database/saltag
      # Not in the URL, where some characters would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD}
    depends_on:
      database:
        condition: service_healthy

  balancer:
    image: nginx:1.28-alpine
    restart: unless-stopped
    ports:
      - "${PUBLISH_ON:-127.0.0.1:8000}:8080"
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on:
      saltag:
        condition: service_healthy

volumes:
  database:
