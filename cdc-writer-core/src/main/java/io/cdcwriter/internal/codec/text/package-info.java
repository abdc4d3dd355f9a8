/** Times, addresses and shapes, read from and written as text. */
@NullMarked
package io.cdcwriter.internal.codec.text;

import org.jspecify.annotations.NullMarked;
