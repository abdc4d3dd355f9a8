/** The benchmarks: {@code run bench} against a server, and {@code run jmh} for the encoder. */
@NullMarked
package io.cdcwriter.bench;

import org.jspecify.annotations.NullMarked;
