//! The agent hosts: payload in, reply out.
