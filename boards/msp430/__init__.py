"""The MSP430: building for it with clang, and counting its cycles in mspdebug's simulator."""
