"""From readings as people have them to complete signals of one length."""
