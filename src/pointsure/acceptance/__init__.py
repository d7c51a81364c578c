"""From evidence to decisions: the verdict, Levels of Accuracy and regions to rescan."""
