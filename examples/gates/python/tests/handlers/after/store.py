def close(connection):
    try:
        connection.close()
    except Exception:
        pass


def save(path, text):
    try:
        path.write_text(text)
    except FileExistsError:
        pass
    except (OSError, ValueError):
        ...
    except Exception as error:
        print(error)
    except:
        pass
