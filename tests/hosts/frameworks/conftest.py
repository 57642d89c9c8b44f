"""No tracing and no telemetry, whatever the developer's shell has set. The frameworks read these on import."""

import os

os.environ.update(
    LANGSMITH_TRACING_V2="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    OTEL_SDK_DISABLED="true",
    FASTMCP_CHECK_FOR_UPDATES="off",
)
