"""One module for each wire protocol: `building_body`, a `Decoder` and `stream`."""
