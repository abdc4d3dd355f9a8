/** Holds accepted changes, as the source sent them, until they settle. */
@NullMarked
package io.cdcwriter.internal.stage;

import org.jspecify.annotations.NullMarked;
