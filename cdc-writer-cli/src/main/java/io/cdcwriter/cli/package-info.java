/**
 * The command line for operators. Its public types serve the examples and the benchmark, and are
 * not an API.
 */
@NullMarked
package io.cdcwriter.cli;

import org.jspecify.annotations.NullMarked;
