# Two replicas behind one proxy, with PostgreSQL and Redis. See docs/cms/deployment.md.
name: onceward

services:
  proxy:
    image: nginx:1.28-alpine
    restart: unless-stopped
    ports:
      - 127.0.0.1:3001:3001
      - 127.0.0.1:3002:3002
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on:
      onceward: { condition: service_healthy }

  onceward:
    build: { context: .., dockerfile: deploy/Dockerfile }
    deploy: { replicas: 2 }
    restart: unless-stopped
    # No setting goes under `environment`, which would override .env.
    env_file: [defaults.env, .env]
    environment:
      # For a DATABASE_URL that has no password of its own.
      PGPASSWORD: ${POSTGRES_PASSWORD:?put it in deploy/.env}
    # The drain, then 60 s for running requests, then 5 s to disconnect.
    stop_grace_period: 75s
    read_only: true
    volumes:
      # The replicas share their media files. With S3, uploads pass through /tmp instead.
      - data:/app/data
      - /tmp
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: onceward
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which stays closed while the image is still making the database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=onceward]
      interval: 2s
      retries: 30

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    # Nothing is saved to disk: after a restart, receipts in the database refill it.
    command: redis-server --maxmemory 1gb --maxmemory-policy noeviction --lazyfree-lazy-expire yes --save ""
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

volumes:
  data:
  postgres:
