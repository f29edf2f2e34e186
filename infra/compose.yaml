services:
  localstack:
    # The last release that starts without an auth token.
    image: localstack/localstack:4.14.0
    ports: ["127.0.0.1:4566:4566"]
    environment:
      LAMBDA_DOCKER_NETWORK: slicelane
    volumes:
      # Only for localstack-deploy, whose functions run as containers.
      - /var/run/docker.sock:/var/run/docker.sock

networks:
  default:
    name: slicelane
