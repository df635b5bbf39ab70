# From the repository's root: docker build -f deploy/Dockerfile -t onceward .
ARG NODE_IMAGE=node:22-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY nest-cli.json tsconfig.json tsconfig.build.json ./
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts && chmod +x dist/main.js

FROM ${NODE_IMAGE}
ENV NODE_ENV=production
WORKDIR /app
COPY LICENSE package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# The folder of SQLite and of media files. Besides it, the server needs only /tmp, for S3.
RUN install -d -o 1000 -g 1000 data && ln -s /app/dist/main.js /usr/local/bin/onceward

# By number, so that Kubernetes can tell that it isn't root.
USER 1000:1000
EXPOSE 3001 3002
HEALTHCHECK --interval=10s --timeout=6s --start-period=60s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:3001/readyz').then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["onceward"]
