const char *old = "a​b";
