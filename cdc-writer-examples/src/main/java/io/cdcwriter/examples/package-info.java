/** Short programs to read and copy. {@link io.cdcwriter.examples.Main} lists them. */
@NullMarked
package io.cdcwriter.examples;

import org.jspecify.annotations.NullMarked;
