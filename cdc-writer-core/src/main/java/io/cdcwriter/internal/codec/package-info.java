/** What all encoders share: limits, numbers, bytes and the refusal of a value. */
@NullMarked
package io.cdcwriter.internal.codec;

import org.jspecify.annotations.NullMarked;
