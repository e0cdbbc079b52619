# Laid over docker-compose.yml by .env's COMPOSE_FILE: TLS for DOMAIN, ports on PUBLISH_ADDRESS,
# and no default for who gets in.
services:
  relay-a:
    environment:
      RELAY_ANONYMOUS: ${RELAY_ANONYMOUS:-false}
      RELAY_PUBLIC_URL: https://${DOMAIN:?set it in .env to the name that players dial}/relay-a
    ports: !override
      - ${PUBLISH_ADDRESS:?set it in .env, to 0.0.0.0 for every interface}:7777:7777/udp
      - 127.0.0.1:${ADMIN_PORT_A:-9090}:9090

  relay-b:
    environment:
      RELAY_ANONYMOUS: ${RELAY_ANONYMOUS:-false}
      RELAY_PUBLIC_URL: https://${DOMAIN}/relay-b
    ports: !override
      - ${PUBLISH_ADDRESS}:7787:7787/udp
      - 127.0.0.1:${ADMIN_PORT_B:-9091}:9090

  caddy:
    environment:
      SITE: ${DOMAIN}
    ports: !override
      - ${PUBLISH_ADDRESS}:80:80
      - ${PUBLISH_ADDRESS}:443:443
