/** Notices a stream whose versions lose to the stored ones, and is no replay. */
@NullMarked
package io.cdcwriter.internal.losing;

import org.jspecify.annotations.NullMarked;
