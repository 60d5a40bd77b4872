from selenium.common import ElementClickInterceptedException, StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

from facelatch.device.web.credentials import Credentials
from support.data import at_door, orl, save
from support.doorway import EMPTY
from support.page import PASSWORD, chromium, served
from support.processes import eventually

NAME = "<img src=x onerror=alert(1)> =1+1"


def test_set_up_capture_rename_visit_remove(verifier, home, tmp_path):
    with served(verifier) as service, chromium() as browser:
        passing = [StaleElementReferenceException, ElementClickInterceptedException]
        wait = WebDriverWait(browser, 30, 0.1, passing).until

        def find(path):
            return wait(
                lambda _: next(
                    (e for e in browser.find_elements(By.XPATH, path) if e.is_displayed()), None
                )
            )

        def click(words, inside=""):
            path = f"{inside}//*[self::button or self::a][normalize-space()='{words}']"
            centre = "arguments[0].scrollIntoView({block: 'center'}); return arguments[0]"
            wait(lambda _: browser.execute_script(centre, find(path)).click() or True)

        def fill(name, text):
            field = find(f"//input[@name='{name}']")
            field.clear()
            field.send_keys(text)

        browser.set_window_size(390, 900)
        browser.get(service.url)
        fill("code", Credentials(home).setup_code())
        fill("password", PASSWORD)
        click("Set password")

        service.picture = at_door(5, 1)
        find("//div[@class='box']/span[.='Unknown']")
        assert find("//img[@alt='The doorway']").get_property("naturalWidth") == 640
        click("Capture")
        click("Let them unlock")
        find("//p[.='Person 1 may now unlock.']")
        service.picture = EMPTY

        click("People")
        find("//strong[.='Person 1']").click()
        fill("person", NAME)
        click("Save")
        find(f"//h1[.='{NAME}']")

        eventually(lambda: not service.door.visits.open)
        click("Live")
        service.picture = at_door(5, 2)
        find(f"//div[contains(@class,'known')]/span[.='{NAME}']")
        find("//p[starts-with(., 'Turn your head')]")
        service.picture = EMPTY
        click("Visits")
        find(f"//article[.//h2[.='{NAME}']]//img[@alt='The reference that matched']")
        click("Wrong person")
        click(f"Go to {NAME}")

        click("Remove this person")
        click("Remove", "//dialog")
        find("//p[starts-with(., 'Nobody yet')]")
        assert verifier.gallery.people() == []

        click("Add from a photo")
        fill("person", "Bob")
        find("//input[@type='file']").send_keys(str(save(tmp_path / "bob.png", orl(10, 1))))
        click("Add", "//dialog")
        find("//strong[.='Bob']")

        click("Settings")
        find("//option[.='At most 1 stranger in 10,000']").click()
        click("Save")
        eventually(lambda: verifier.settings.recognition.false_accept_rate == 1e-4)
        click("Sign out")
        find("//h1[.='Sign in to your door']")
        assert [e for e in browser.get_log("browser") if "401" not in e["message"]] == []
