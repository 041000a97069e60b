# LocalStack, for `make test-localstack` and `sam deploy --config-env localstack`.
services:
  localstack:
    image: localstack/localstack
    ports:
      - 127.0.0.1:4566:4566
    environment:
      LOCALSTACK_AUTH_TOKEN: ${LOCALSTACK_AUTH_TOKEN:-}
      # The built layer holds arm64 libraries, which a slow emulated CPU may have to load.
      LAMBDA_RUNTIME_ENVIRONMENT_TIMEOUT: "60"
    volumes:
      # LocalStack starts a container for each function.
      - /var/run/docker.sock:/var/run/docker.sock
