/** Holds accepted changes, as the source sent them, until they settle. */
@NullMarked
package io.cdcwriter.internal.buffer;

import org.jspecify.annotations.NullMarked;
