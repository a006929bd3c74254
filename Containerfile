# The operator's image:  podman build -t winnode .
# For OpenShift add --build-arg PAYLOAD_IMAGE=<your release's WMCO image>, and set `payload: /payload` in the config.

# It has the compiler that ssh2's faster ciphers need.
ARG BUILD_IMAGE=node:22-bookworm
ARG BASE_IMAGE=node:22-bookworm-slim
ARG PAYLOAD_IMAGE=no-payload

FROM ${BUILD_IMAGE} AS build
WORKDIR /source
COPY . .
RUN pnpm="npx --yes $(node -p "require('./package.json').packageManager")" \
  && $pnpm install --frozen-lockfile \
  && node scripts/build.js \
  && rm -rf node_modules \
  && $pnpm install --frozen-lockfile --prod --filter winnode \
  && mkdir /winnode \
  && mv LICENSE package.json dist node_modules /winnode \
  && chmod -R a+rX /winnode

FROM ${BASE_IMAGE} AS no-payload
WORKDIR /payload

FROM ${PAYLOAD_IMAGE} AS payload

FROM ${BASE_IMAGE}
COPY --from=payload --chmod=755 /payload /payload
COPY --from=build /winnode /opt/winnode
# OpenShift picks a user that has no home. All that is written goes to the Deployment's cache volume.
ENV HOME=/var/cache/winnode WINNODE_CACHE_DIR=/var/cache/winnode
# A number, as the kubelet cannot tell that a name is not root.
USER 65532:0
ENTRYPOINT ["node", "/opt/winnode/dist/winnode.js"]
