"""One module for each wire protocol: `build_body`, a `Decoder` and `stream`."""
