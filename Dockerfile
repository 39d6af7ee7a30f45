# GoReleaser builds this, with the program beside it. It has a shell and no entry point, as CI systems expect.
FROM alpine:3.22
RUN apk add --no-cache git openssh-client
COPY gitopsvet /usr/local/bin/gitopsvet
CMD ["gitopsvet"]
